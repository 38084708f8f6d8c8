format: 1
entities:
  - name: Goal
    transform: {}
    sprite3d: {source: sprites.png, columns: 8, rows: 4, playing: bob, animations: {bob: {frames: [24, 25, 26, 25], fps: 5}}}
    body2d: {type: trigger, size: [0.7, 1.2]}
    scripts: [{path: scripts/things.py, class: Goal}]
    children:
      - transform: {}
        particles: {texture: speck.png, rate: 10, shape: sphere, extent: [1.6, 1.6, 1.6], speed: 0.6, gravity: [0, 0, 0], size: 0.1, lifetime: 0.9, color: [white, "#ffe873"]}
