// For this folder and crates/js, from the repository's root.
import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/.venv"] },
  js.configs.recommended,
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
  { files: ["crates/**"], languageOptions: { globals: globals["shared-node-browser"] } },
];
