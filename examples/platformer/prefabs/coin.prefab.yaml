format: 1
entities:
  - name: Coin
    transform: {}
    sprite3d:
      source: sprites.png
      columns: 8
      rows: 4
      playing: spin
      animations:
        spin: {frames: [9, 9, 10, 11, 10], fps: 9}
        sparkle: {frames: [12, 13, 14, 15], fps: 16, loop: false}
    body2d: {type: trigger, shape: circle, size: 0.8}
    scripts: [{path: scripts/things.py, class: Coin}]
