format: 1
entities:
  - name: Waterfall
    transform: {}
    mesh: {source: waterfall.glb, material: Waterfall, cast_shadows: false}
