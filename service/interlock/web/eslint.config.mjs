import { createRequire } from "node:module";

// The inbox has no packages of its own.
const require = createRequire(new URL("../../../clients/typescript/", import.meta.url));
const { defineConfig } = require("eslint/config");

export default defineConfig({
  files: ["static/*.{js,ts}"],
  extends: [
    require("@eslint/js").configs.recommended,
    require("typescript-eslint").configs.strictTypeChecked,
  ],
  languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  // tsc reports unknown names, and it knows the browser's.
  rules: { "no-undef": "off" },
});
