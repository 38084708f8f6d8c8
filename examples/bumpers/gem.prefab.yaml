format: 1
entities:
  - name: Gem
    transform: {}
    body: {type: trigger, shape: sphere, size: 1}
    scripts: [{path: bumpers.py, class: Gem}]
    children:
      - transform: {rotation: [45, 0, 35], scale: 0.45}
        mesh: {material: {color: "#ffd75f", emissive: "#ffb52e", emissive_strength: 1.6, roughness: 0.2}}
      - {transform: {position: [0, 6, 0], scale: 0.8}, mesh: {layer: markers, cast_shadows: false, color: "#ffd75f", material: {shading: unlit}}}
