format: 1
environment:
  fog: {mode: linear, start: 50, end: 300}
entities:
  - {name: Sun, transform: {}, light: {type: directional, direction: [0.8, -0.75, -0.35], color: "#fff0d8", intensity: 1.15}}
  - name: Sea
    transform: {position: [64, 7.85, 64], scale: 1000}
    mesh: {source: "builtin:plane", cast_shadows: false, material: {color: "#0f86c8c0", roughness: 0.2, specular_strength: 0.4, two_sided: true}}
  - name: Sea bed
    transform: {position: [64, -1, 64], scale: [1000, 4, 1000]}
    mesh: {cast_shadows: false, color: "#e6d59c"}
    body: static
  - name: Player
    transform: {rotation: [6, 0, 0]}
    camera: {fov: 70, near: 0.05}
    first_person: {jump_height: 1.3}
  - {name: World, transform: {}, scripts: [world.py]}
  - {name: Cursor, transform: {scale: 1.01}, mesh: {cast_shadows: false, material: {color: "#ffffff20", shading: unlit}}}

  - {name: Crosshair, transform: {}, panel: {solid: false, color: white, width: 6, height: 6, padding: 0, radius: 3, border: 1, border_color: "#00000080"}}
  - name: Hand
    transform: {}
    panel: {anchor: bottom, layout: row, gap: 14, padding: 10}
    children:
      - {name: Held, transform: {}, sprite: {source: blocks.png, columns: 4, rows: 3, fps: 0, filter: pixels, width: 48, height: 48}}
      - {transform: {}, text: {text: "Left click digs, right click builds\nE or the wheel changes the block", size: 16, align: left}}
