format: 1
entities:
  - name: Gem
    transform: {position: [0, 1.5, 0]}
    body: {type: trigger, shape: sphere, size: 1.7}
    tween: {rotation: [0, 360, 0], seconds: 5, loop: true}
    scripts: [{path: museum.py, class: Gem}]
    children:
      - {name: Stone, transform: {scale: 0.28}, mesh: {source: gem.obj, material: {color: "#30d8f0", metallic: 0.7, roughness: 0.2, emissive: "#0a9cc8", emissive_strength: 0.6}}}
      - {name: Glow, transform: {}, light: {color: "#22d3ee", intensity: 0.8, range: 3}}
