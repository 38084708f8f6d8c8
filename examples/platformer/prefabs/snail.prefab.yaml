format: 1
entities:
  - name: Snail
    transform: {}
    sprite3d:
      source: sprites.png
      columns: 8
      rows: 4
      flip_x: true
      playing: crawl
      animations:
        crawl: {frames: [16, 17], fps: 4}
        flat: {frames: [18], fps: 2, loop: false}
    body2d: {type: character, size: [0.85, 0.65], center: [0, -0.425]}
    scripts: [{path: scripts/things.py, class: Snail}]
