format: 1
entities:
  - name: Bolt
    transform: {scale: 0.16}
    mesh: {source: "builtin:sphere", cast_shadows: false, material: {color: black, emissive: "#ff3018", emissive_strength: 6}}
    body: {type: dynamic, gravity_scale: 0, layer: bolts, ignores: [bolts, sentries], mass: 0.05}
    alarm: {seconds: 3}
    scripts: [{path: museum.py, class: Bolt}]
    children:
      - {name: Trail, transform: {}, trail: {width: [0.14, 0], color: "#ff4020", blend: add, lifetime: 0.2}}
