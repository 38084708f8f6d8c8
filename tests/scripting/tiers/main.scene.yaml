format: 1
entities:
  - {name: Own, id: 1, transform: {}, scripts: [Tiers.lua]}
  - {name: Eye, id: 2, transform: {position: [0, 0, 10]}, camera: {}}
  - {name: Lamp, id: 3, transform: {}, light: {type: spot}}
  - {name: Floor, id: 4, transform: {position: [0, -1, 0], scale: [99, 1, 99]}, body: static}
  - {name: Crate, id: 5, transform: {position: [9, 0.1, 0]}, body: {type: dynamic, mass: 2}}
  - {name: Ground, id: 6, transform: {scale: [9, 1, 1]}, body2d: static}
  - {name: Ball, id: 7, transform: {position: [0, 1.1, 0]}, body2d: dynamic}
  - {name: Go, id: 8, transform: {}, button: Go}
  - {name: Score, id: 9, transform: {}, text: {text: "0", anchor: top_left}}
  - {name: Icon, id: 10, transform: {}, picture: {source: dot.png, anchor: top_left}}
  - {name: Hero, id: 11, transform: {}, sprite: {source: dot.png, columns: 4, anchor: top_left}}
  - {name: Fire, id: 12, transform: {}, particles: {source: "builtin:fire", emitting: false}}
  - {name: Beep, id: 13, transform: {}, sound: {source: beep.wav, autoplay: false}}
