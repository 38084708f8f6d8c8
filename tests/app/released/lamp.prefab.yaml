format: 1
entities:
  - name: Bulb
    transform: {position: [0, 2, 0]}
    light: {type: point}
