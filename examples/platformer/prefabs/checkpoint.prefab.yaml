format: 1
entities:
  - name: Checkpoint
    transform: {}
    sprite3d: {source: sprites.png, columns: 8, rows: 4, frame: 19, animations: {wave: {frames: [20, 21, 22, 23], fps: 8}}}
    body2d: {type: trigger, size: [0.6, 8], center: [0, 3.25]}
    scripts: [{path: scripts/things.py, class: Checkpoint}]
