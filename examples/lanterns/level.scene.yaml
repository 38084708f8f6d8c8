format: 1
environment:
  sky: dusk.jpg
  sky_intensity: 1.1
  fog: {mode: linear, color: "#d88fa6", start: 22, end: 170}
  gravity: [0, -26, 0]
entities:
  - {name: Islands, transform: {}, prefab: islands.scene.yaml}
  - name: Fox
    id: 1
    transform: {position: [0.5, 0, 3], rotation: [0, 180, 0]}
    mesh: fox.glb
    body: {type: character, size: [0.7, 1.3, 0.7], center: [0, 0.65, 0], acceleration: 70, air_control: 0.6}
    scripts: [{path: scripts/fox.py}]
  - name: Camera
    transform: {}
    camera: {fov: 55, pipeline: forward_postprocess}
    orbit: {target: {entity: 1}, aim: [0, 2.2, 0], distance: 9, pitch: 13, min_pitch: 0, min_distance: 4, max_distance: 18}
  - name: Quest
    sound: {source: music.ogg, loop: true, volume: 0.4}
    scripts: [{path: scripts/quest.py, properties: {fox: {entity: 1}}}]
  - {name: Display, transform: {}, prefab: display.scene.yaml}
  - {name: Beacon, transform: {position: [8, 15.9, -48], visible: false}, prefab: beacon.scene.yaml}
  - name: Door
    transform: {position: [8, 8, -45.6]}
    body: {type: trigger, size: 2}
    scripts: [{path: scripts/door.py}]

  - name: Lanterns
    transform: {}
    children:
      - {transform: {position: [-1.7, 0, -3.4]}, prefab: lantern.scene.yaml}
      - {transform: {position: [10.6, 1.5, -26.5]}, prefab: lantern.scene.yaml}
      - {transform: {position: [-15.5, 1.5, -23]}, prefab: lantern.scene.yaml}
      - {transform: {position: [-10.4, 5.5, -36.2]}, prefab: lantern.scene.yaml}
      - {transform: {position: [4.6, 7, -45.2]}, prefab: lantern.scene.yaml}
  - name: Embers
    transform: {}
    children:
      - {transform: {position: [2.6, 0.8, 1]}, prefab: ember.scene.yaml}
      - {transform: {position: [2.6, 0.8, -1.6]}, prefab: ember.scene.yaml}
      - {transform: {position: [-2, 0.8, 1]}, prefab: ember.scene.yaml}
      - {transform: {position: [2.6, 1.1, -9]}, prefab: ember.scene.yaml}
      - {transform: {position: [5, 1.7, -13]}, prefab: ember.scene.yaml}
      - {transform: {position: [9, 2.3, -18.6]}, prefab: ember.scene.yaml}
      - {transform: {position: [12, 2.3, -21.5]}, prefab: ember.scene.yaml}
      - {transform: {position: [9, 2.3, -24.4]}, prefab: ember.scene.yaml}
      - {transform: {position: [6, 2.3, -21.5]}, prefab: ember.scene.yaml}
      - {transform: {position: [-1, 2.3, -21.7]}, prefab: ember.scene.yaml}
      - {transform: {position: [-4, 2.3, -21.7]}, prefab: ember.scene.yaml}
      - {transform: {position: [-11, 2.3, -20]}, prefab: ember.scene.yaml}
      - {transform: {position: [-14, 2.3, -18.4]}, prefab: ember.scene.yaml}
      - {transform: {position: [-17, 2.3, -20]}, prefab: ember.scene.yaml}
      - {transform: {position: [-12.4, 6.8, -27]}, prefab: ember.scene.yaml}
      - {transform: {position: [-11.5, 6.3, -32]}, prefab: ember.scene.yaml}
      - {transform: {position: [-4, 6.8, -35.5]}, prefab: ember.scene.yaml}
      - {transform: {position: [7, 7.8, -41.5]}, prefab: ember.scene.yaml}
      - {transform: {position: [16.3, 2.8, -16.5]}, prefab: ember.scene.yaml}
      - {transform: {position: [19, 3.8, -9.6]}, prefab: ember.scene.yaml}
      - {transform: {position: [19.6, 3.8, -7.6]}, prefab: ember.scene.yaml}
      - {transform: {position: [20.6, 3.8, -8.8]}, prefab: ember.scene.yaml}
      - {transform: {position: [-0.4, 3.4, -5.4]}, prefab: ember.scene.yaml}
      - {transform: {position: [8, 7.8, -51.6]}, prefab: ember.scene.yaml}
  - name: Ferry
    transform: {position: [1.2, 1.5, -21.7]}
    mesh: raft.glb
    body: kinematic
    scripts: [{path: scripts/shuttle.lua, properties: {travel: [-7.4, 0, 0], seconds: 3.5}}]
  - name: High ferry
    transform: {position: [-0.8, 6, -35.8]}
    mesh: raft.glb
    body: kinematic
    scripts: [{path: scripts/shuttle.lua, properties: {travel: [4, 1, -2.6], seconds: 2.5}}]
  - name: Mushroom
    transform: {position: [-12.4, 1.5, -26.3]}
    mesh: mushroom.glb
    body: {type: trigger, shape: cylinder}
    properties: {leap: {height: 6}}
  - name: Bramble
    transform: {position: [9, 1.85, -21.5]}
    mesh: bramble.glb
    body: {type: trigger, size: [9, 0.4, 0.4]}
    properties: {hurt: {knockback: 5}}
    scripts: [{path: scripts/spin.lua, properties: {degrees: 65}}]
  - name: Gloom
    transform: {position: [-17.4, 2.1, -20.8]}
    mesh: gloom.glb
    body: {type: trigger, shape: sphere, size: 0.9}
    properties: {hurt: {knockback: 7}}
    particles: {source: "builtin:smoke", color: "#3a1f5c", size: 0.5, lifetime: 0.9, rate: 14}
    scripts: [{path: scripts/shuttle.lua, properties: {travel: [6, 0, 2], seconds: 2.2}}]
  - name: Gloom
    transform: {position: [-12, 2.1, -24.4]}
    mesh: gloom.glb
    body: {type: trigger, shape: sphere, size: 0.9}
    properties: {hurt: {knockback: 7}}
    particles: {source: "builtin:smoke", color: "#3a1f5c", size: 0.5, lifetime: 0.9, rate: 14}
    scripts: [{path: scripts/shuttle.lua, properties: {travel: [1.6, 0, 3], seconds: 1.5}}]
  - name: Gloom
    transform: {position: [10.6, 7.6, -43.4]}
    mesh: gloom.glb
    body: {type: trigger, shape: sphere, size: 0.9}
    properties: {hurt: {knockback: 7}}
    particles: {source: "builtin:smoke", color: "#3a1f5c", size: 0.5, lifetime: 0.9, rate: 14}
    scripts: [{path: scripts/shuttle.lua, properties: {travel: [-4.4, 0, 0], seconds: 1.7}}]
