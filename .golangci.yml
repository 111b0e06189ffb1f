version: "2"

run:
  build-tags: [soak, release]

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    misspell:
      locale: UK
      ignore-rules: [color, center, initialize, signaling]
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: error-strings
        - name: receiver-naming
        - name: var-naming
        - name: indent-error-flow
        - name: unreachable-code
        - name: redefines-builtin-id
    errcheck:
      exclude-functions:
        - (*github.com/coder/websocket.Conn).CloseNow
        - (io.Closer).Close
        - (net.Listener).Close
        - (*os.File).Close
        - (io/fs.File).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - os.RemoveAll
  exclusions:
    rules:
      # Functions given to JavaScript all have one type.
      - {linters: [unparam], text: 'main\$\d+'}

formatters:
  enable: [gofmt]
