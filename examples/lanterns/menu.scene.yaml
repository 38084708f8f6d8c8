format: 1
environment:
  sky: dusk.jpg
  sky_intensity: 1.1
  fog: {mode: linear, color: "#d88fa6", start: 22, end: 170}
  gravity: [0, -26, 0]
entities:
  - {name: Islands, transform: {}, prefab: islands.scene.yaml}
  - name: Camera
    transform: {position: [3.5, 2.6, 11]}
    camera: {fov: 52, target: [-2.5, 2.6, -6], pipeline: forward_postprocess}
    tween: {position: [5.5, 3.2, 10.5], seconds: 9, easing: in_out_sine, loop: true, yoyo: true}
  - {name: Fox, transform: {position: [2, 0, 3], rotation: [0, 10, 0]}, mesh: fox.glb, animation: idle}
  - name: Lantern
    transform: {position: [-0.4, 0, 0.6]}
    mesh: lantern.glb
    children:
      - transform: {position: [0, 1.42, 0], scale: 0.54}
        mesh: {source: "builtin:cylinder", material: flame.material.json}
        light: {color: "#ff8438", intensity: 2.2, range: 6}
  - {name: Music, sound: {source: music.ogg, loop: true, volume: 0.5}}
  - name: Menu
    transform: {}
    panel: {anchor: left, margin: 56, layout: column, padding: 32, gap: 14, radius: 22, color: "#231b45c0"}
    scripts: [{path: scripts/menu.py}]
    children:
      - {transform: {}, text: {text: Lanterns, size: 72, bold: true, color: "#fff3c4", bottom_color: "#ff9d3d"}}
      - {transform: {}, text: {text: "Gather embers. Light the way.", size: 22, color: "#ffe3d6"}}
      - {name: Play, transform: {}, button: {text: Play, width: 280, color: "#e8602f", autofocus: true}}
      - {name: Quit, transform: {}, button: {text: Quit, width: 280, color: "#51478c"}}
      - {transform: {}, text: {text: "WASD to run, Space to jump twice\nDrag to look around", size: 16, color: "#c9bfee"}}
