format: 1
environment: {background: "#4f9be8", gravity: [0, -55, 0]}
entities:
  - {name: Theme, prefab: theme.prefab.yaml}
  - {name: Level, id: 1, transform: {}, tilemap: level.tmx, scripts: [scripts/level.py]}
  - name: Hero
    id: 2
    transform: {position: [4.5, -10.25, 0]}
    sprite3d:
      source: sprites.png
      columns: 8
      rows: 4
      order: 1
      animations:
        idle: {frames: [0, 1], fps: 2.5}
        run: [2, 3, 4, 5]
        jump: [6]
        fall: [7]
        hurt: {frames: [8], fps: 3, loop: false}
    body2d: {type: character, size: [0.6, 1], center: [0, -0.25], acceleration: 70, air_control: 0.7}
    scripts: [scripts/hero.py]
  - name: Camera
    transform: {position: [10, -8, 10]}
    camera: {max_samples: 0}
    camera2d: {target: {entity: 2}, within: {entity: 1}, offset: [1.5, 1], dead_zone: [1.5, 3], lag: 0.15}
  - name: Ferry
    transform: {position: [61, -6.25, 0]}
    prefab: raft.prefab.yaml
    tween: {position: [70.5, -6.25, 0], seconds: 3.5, easing: in_out_sine, loop: true, yoyo: true}
  - name: Lift
    transform: {position: [101.5, -10.75, 0]}
    prefab: raft.prefab.yaml
    tween: {position: [101.5, -5.5, 0], seconds: 2.5, easing: in_out_sine, loop: true, yoyo: true}

  - name: Hearts
    transform: {}
    panel: {anchor: top_left, margin: 4, color: "#00000000", layout: row, padding: 0, gap: 0}
    children:
      - {name: Heart, transform: {}, sprite: &icon {source: icons.png, columns: 3, frame: 1, fps: 0, filter: pixels}}
      - {name: Heart, transform: {}, sprite: *icon}
      - {name: Heart, transform: {}, sprite: *icon}
  - name: Purse
    transform: {}
    panel: {anchor: top_right, margin: 4, color: "#00000000", layout: row, padding: 0, gap: 3}
    children:
      - {transform: {}, sprite: {<<: *icon, frame: 2}}
      - {name: Score, transform: {}, text: {text: "0/0", size: 8, outline: 1, outline_color: "#2b1f3a"}}
  - name: Menu
    enabled: false
    transform: {}
    panel: {image: panel.png, slices: 3, filter: pixels, layout: column, padding: 10, gap: 6}
    scripts: [scripts/menu.py]
    children:
      - {name: Heading, transform: {}, text: {text: Paused, size: 16, color: "#ffe873", shadow: "#2b1f3a"}}
      - {name: Summary, transform: {}, text: {text: "", size: 8}}
      - {name: Resume, transform: {}, button: &button {text: Resume, autofocus: true, width: 84, height: 17, image: button.png, hover_image: button_lit.png, slices: 3, filter: pixels}}
      - {name: Play, transform: {}, button: {<<: *button, text: Start again}}
      - {name: Quit, transform: {}, button: {<<: *button, text: Quit}}
