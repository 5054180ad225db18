import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    // These names say nothing of what they hold.
    rules: { "id-denylist": ["error", "own", "each"], "no-nested-ternary": "error" },
  },
];
