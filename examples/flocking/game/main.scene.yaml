format: 1
environment: {background: "#f6d6a8"}
entities:
  - {name: Camera, transform: {position: [0, 8, 20]}, camera: {target: [0, 0, 0]}}
  - name: Leader
    transform: {position: [2, 0, 0], scale: 0.5}
    mesh: {source: "builtin:sphere", color: tomato}
    boid: {speed: 3, sight: 2, separation: 0, alignment: 0, cohesion: 0}
    scripts: [breathing.lua]
  - {name: Aviary, transform: {}, scripts: [aviary.py]}
