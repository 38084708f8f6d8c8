format: 1
entities:
  - name: Camera
    id: 1
    transform: {position: [0, 7, 11]}
    camera: {target: [0, 0, 0]}
  - name: Sun
    id: 2
    transform: {position: [3, 4, 1]}
    light: {type: directional, direction: [-1, -2, -1]}
  - name: Ground
    id: 3
    transform: {position: [0, -0.25, 0], scale: [12, 0.5, 10]}
    mesh: {color: [0.42, 0.55, 0.4]}
    body: static
  - name: Player
    id: 4
    transform: {position: [0, 0.7, 1], scale: [0.7, 0.7, 0.7]}
    mesh: {source: "builtin:capsule", color: [0.25, 0.5, 0.95]}
    scripts:
      - {path: scripts/player.py, class: Player, properties: {speed: 5, score: 0}}
  - name: Coins
    id: 5
    transform: {}
    children:
      - name: Coin
        id: 6
        transform: {position: [3, 0.7, 1], rotation: [90, 0, 0], scale: [0.8, 0.12, 0.8]}
        mesh: {source: "builtin:cylinder", material: {color: [1, 0.8, 0.2], emissive: [0.45, 0.3, 0], roughness: 0.35}}
        properties: {pick: {points: 1}}
        scripts:
          - {path: scripts/spin.py, class: Spin, properties: {degrees_per_second: 120}}
      - name: Coin 2
        id: 7
        transform: {position: [-3, 0.7, -1], rotation: [90, 0, 0], scale: [0.8, 0.12, 0.8]}
        mesh: {source: "builtin:cylinder", material: {color: [1, 0.8, 0.2], emissive: [0.45, 0.3, 0], roughness: 0.35}}
        properties: {pick: {points: 1}}
        scripts:
          - {path: scripts/spin.py, class: Spin, properties: {degrees_per_second: 120}}
      - name: Coin 3
        id: 8
        transform: {position: [0.5, 0.7, -3], rotation: [90, 0, 0], scale: [0.8, 0.12, 0.8]}
        mesh: {source: "builtin:cylinder", material: {color: [1, 0.8, 0.2], emissive: [0.45, 0.3, 0], roughness: 0.35}}
        properties: {pick: {points: 5}}
        scripts:
          - {path: scripts/spin.py, class: Spin, properties: {degrees_per_second: 120}}
