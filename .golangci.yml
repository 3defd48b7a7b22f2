version: "2"
linters:
  default: standard
  settings:
    staticcheck:
      dot-import-whitelist: [c4o/e2e/harness]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
