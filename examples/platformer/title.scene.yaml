format: 1
environment: {background: "#4f9be8"}
entities:
  - {name: Theme, prefab: theme.prefab.yaml}
  - {name: Level, id: 1, transform: {}, tilemap: {source: level.tmx, solid: false}}
  - name: Camera
    transform: {position: [10, -9, 10]}
    camera: {max_samples: 0}
    camera2d: {within: {entity: 1}}
    tween: {position: [110, -7, 10], seconds: 90, easing: in_out_sine, loop: true, yoyo: true}
  - name: Logo
    transform: {}
    picture: {source: logo.png, filter: pixels, anchor: top, margin: 22}
    tween: {position: [0, 3, 0], seconds: 1.2, easing: in_out_sine, loop: true, yoyo: true}
  - name: Menu
    transform: {}
    panel: {color: "#00000000", layout: column, gap: 6}
    scripts: [scripts/menu.py]
    children:
      - {name: Play, transform: {}, button: &button {text: Play, autofocus: true, width: 72, height: 17, image: button.png, hover_image: button_lit.png, slices: 3, filter: pixels}}
      - {name: Quit, transform: {}, button: {<<: *button, text: Quit, autofocus: false}}
  - {name: Help, transform: {}, text: {text: "Arrows run   Space jumps   Esc pauses", size: 8, anchor: bottom, margin: 6, shadow: "#2b1f3a"}}
