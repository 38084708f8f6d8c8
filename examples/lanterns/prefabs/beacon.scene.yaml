format: 1
entities:
  - name: Lamp
    transform: {scale: 1.4}
    mesh: {source: "builtin:sphere", material: flame.material.json, cast_shadows: false}
    light: {color: "#ffb35c", intensity: 2, range: 16}
    scripts: [{path: scripts/spin.lua, properties: {degrees: 30}}]
    children:
      - {transform: {}, mesh: {source: beam.glb, material: Beam, cast_shadows: false}}
