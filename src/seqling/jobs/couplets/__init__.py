"""The couplets job, which answers a Chinese upper line with lower lines that obey the form."""
