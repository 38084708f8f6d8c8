format: 1
entities:
  - name: Fireflies
    transform: {position: [0, 1.4, 0]}
    particles:
      rate: 7
      warm_up: 4
      lifetime: [3, 5]
      shape: cylinder
      extent: [12, 2.5, 12]
      speed: [0.1, 0.4]
      spread: 180
      gravity: [0, 0.03, 0]
      size: [0.12, 0.22]
      color: ["#fff6a8", "#ffc04d"]
      blend: add
