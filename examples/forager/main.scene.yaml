format: 1
entities:
  - {name: Sun, transform: {}, light: {type: directional, direction: [-1, -2, -0.6]}}
  - {name: Floor, transform: {position: [0, -0.5, 0], scale: [13, 1, 13]}, mesh: {color: "#7d9c6a"}, body: static}
  - {name: Wall, transform: {position: [0, 0.6, -6.25], scale: [13, 1.2, 0.5]}, mesh: {color: "#d8c7a8"}, body: static}
  - {name: Wall, transform: {position: [0, 0.6, 6.25], scale: [13, 1.2, 0.5]}, mesh: {color: "#d8c7a8"}, body: static}
  - {name: Wall, transform: {position: [-6.25, 0.6, 0], scale: [0.5, 1.2, 12]}, mesh: {color: "#d8c7a8"}, body: static}
  - {name: Wall, transform: {position: [6.25, 0.6, 0], scale: [0.5, 1.2, 12]}, mesh: {color: "#d8c7a8"}, body: static}
  - name: Robot
    transform: {position: [0, 0.4, 0]}
    body: {type: character, size: 0.8}
    scripts: [{path: robot.py, class: Robot}]
    children:
      - {name: Eye, transform: {position: [0, 0.3, 0]}, camera: {fov: 75}}
