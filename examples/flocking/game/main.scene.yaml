format: 1
environment: {background: "#f6d6a8"}
entities:
  - {name: Camera, transform: {position: [0, 7, 17]}, camera: {target: [0, 0, 0]}}
  - name: Leader
    transform: {}
    mesh: {source: "builtin:sphere", color: tomato}
    boid: {speed: 4, sight: 2, separation: 0}
  - {name: Aviary, transform: {}, scripts: [aviary.py]}
