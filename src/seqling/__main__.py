from seqling.cli.main import main

main()
