# The scenery, which the menu and the level share.
format: 1
entities:
  - {name: Sun, transform: {}, light: {type: directional, direction: [0.8, -0.6, -0.3], color: "#ffd0a6", intensity: 1.45}}
  - name: Home
    transform: {position: [0, 0, 0]}
    children:
      - {transform: {}, mesh: island.glb, body: static}
      - {transform: {}, mesh: {source: meadow.glb, material: grass.material.json, cast_shadows: false}}
      - {transform: {position: [-4.3, 0, -1.2], rotation: [0, 20, 0], scale: 1.1}, mesh: blossom.glb, body: {type: static, shape: cylinder, size: [0.6, 3, 0.6], center: [0, 1.5, 0]}}
      - {transform: {position: [5, 0, -1.6], scale: 0.85}, mesh: pine.glb, body: {type: static, shape: cylinder, size: [1, 4, 1], center: [0, 2, 0]}}
      - {transform: {position: [4.6, 0, 1.6], rotation: [0, 40, 0]}, mesh: boulders.glb, body: static}
      - {transform: {position: [-3.4, 0, 3.6], rotation: [0, 160, 0], scale: 0.7}, mesh: boulders.glb, body: static}
      - {transform: {position: [1.5, 0, -4.9], rotation: [0, -14, 0]}, mesh: gate.glb, body: static}
      - {transform: {position: [0, 0, 0]}, prefab: fireflies.scene.yaml}
      - {transform: {position: [-4.3, 0, -1.2]}, prefab: petals.scene.yaml}
      - {transform: {position: [-4.9, 0, 1.6], rotation: [0, 30, 0], scale: 0.8}, prefab: crystals.scene.yaml}
  - name: Bramble ring
    transform: {position: [9, 1.5, -21.5]}
    children:
      - {transform: {}, mesh: island.glb, body: static}
      - {transform: {}, mesh: {source: meadow.glb, material: grass.material.json, cast_shadows: false}}
      - {transform: {position: [4.9, 0, -2.6], scale: 1.1}, mesh: pine.glb, body: {type: static, shape: cylinder, size: [1, 4, 1], center: [0, 2, 0]}}
      - {transform: {position: [-2.4, 0, -5], rotation: [0, 40, 0], scale: 0.9}, mesh: pine.glb, body: {type: static, shape: cylinder, size: [1, 4, 1], center: [0, 2, 0]}}
      - {transform: {position: [0, 0, 0]}, prefab: fireflies.scene.yaml}
      - {transform: {position: [0, 0, 0], scale: 1.2}, prefab: crystals.scene.yaml}
      - {transform: {position: [2.4, 0, 5.75], rotation: [0, 23, 0]}, prefab: waterfall.scene.yaml}
  - name: Gloom wood
    transform: {position: [-14, 1.5, -22]}
    children:
      - {transform: {}, mesh: island.glb, body: static}
      - {transform: {}, mesh: {source: meadow.glb, material: grass.material.json, cast_shadows: false}}
      - {transform: {position: [-4.6, 0, -2.6], scale: 1.3}, mesh: pine.glb, body: {type: static, shape: cylinder, size: [1, 4, 1], center: [0, 2, 0]}}
      - {transform: {position: [-5.2, 0, 0.6], rotation: [0, 70, 0]}, mesh: pine.glb, body: {type: static, shape: cylinder, size: [1, 4, 1], center: [0, 2, 0]}}
      - {transform: {position: [-2.4, 0, -4.8], rotation: [0, 20, 0], scale: 0.9}, mesh: pine.glb, body: {type: static, shape: cylinder, size: [1, 4, 1], center: [0, 2, 0]}}
      - {transform: {position: [4.2, 0, -3.2], rotation: [0, 100, 0], scale: 0.85}, mesh: blossom.glb, body: {type: static, shape: cylinder, size: [0.6, 3, 0.6], center: [0, 1.5, 0]}}
      - {transform: {position: [-3, 0, 4.4]}, mesh: boulders.glb, body: static}
      - {transform: {position: [0, 0, 0]}, prefab: fireflies.scene.yaml}
      - {transform: {position: [-4.4, 0, 2.8], rotation: [0, 100, 0]}, prefab: crystals.scene.yaml}
      - {transform: {position: [1.1, 0, 6.15], rotation: [0, 10, 0]}, prefab: waterfall.scene.yaml}
  - name: Orchard
    transform: {position: [-11, 5.5, -34]}
    children:
      - {transform: {scale: 0.7}, mesh: island.glb, body: static}
      - {transform: {scale: [0.7, 1, 0.7]}, mesh: {source: meadow.glb, material: grass.material.json, cast_shadows: false}}
      - {transform: {position: [-2.7, 0, -2], rotation: [0, 200, 0], scale: 1.2}, mesh: blossom.glb, body: {type: static, shape: cylinder, size: [0.6, 3, 0.6], center: [0, 1.5, 0]}}
      - {transform: {position: [-3, 0, 1.5], rotation: [0, 90, 0], scale: 0.8}, mesh: boulders.glb, body: static}
      - {transform: {position: [0, 0, 0]}, prefab: fireflies.scene.yaml}
      - {transform: {position: [-2.7, 0, -2]}, prefab: petals.scene.yaml}
  - name: Cape
    transform: {position: [8, 7, -46]}
    children:
      - {transform: {scale: 1.2}, mesh: island.glb, body: static}
      - {transform: {scale: [1.2, 1, 1.2]}, mesh: {source: meadow.glb, material: grass.material.json, cast_shadows: false}}
      - {transform: {position: [5.2, 0, -0.5], scale: 1.1}, mesh: blossom.glb, body: {type: static, shape: cylinder, size: [0.6, 3, 0.6], center: [0, 1.5, 0]}}
      - {transform: {position: [-4, 0, -4.6], scale: 1.2}, mesh: pine.glb, body: {type: static, shape: cylinder, size: [1, 4, 1], center: [0, 2, 0]}}
      - {transform: {position: [3.6, 0, -5]}, mesh: pine.glb, body: {type: static, shape: cylinder, size: [1, 4, 1], center: [0, 2, 0]}}
      - {transform: {position: [4.4, 0, 3.8], rotation: [0, 10, 0], scale: 1.2}, mesh: boulders.glb, body: static}
      - {transform: {position: [0, 0, -2]}, mesh: lighthouse.glb, body: {type: static, shape: cylinder, size: [3.6, 10, 3.6], center: [0, 5, 0]}}
      - {transform: {position: [-2.6, 0, -2.8], rotation: [0, 60, 0], scale: 1.1}, prefab: crystals.scene.yaml}
      - {transform: {position: [1.3, 0, 7.35], rotation: [0, 10, 0], scale: 1.3}, prefab: waterfall.scene.yaml}
  - name: Hideaway
    transform: {position: [20, 3, -9]}
    children:
      - {transform: {scale: 0.5}, mesh: island.glb, body: static}
      - {transform: {scale: [0.5, 1, 0.5]}, mesh: {source: meadow.glb, material: grass.material.json, cast_shadows: false}}
      - {transform: {position: [1.5, 0, -1.4], rotation: [0, 60, 0], scale: 0.8}, mesh: blossom.glb, body: {type: static, shape: cylinder, size: [0.6, 3, 0.6], center: [0, 1.5, 0]}}
      - {transform: {position: [1.8, 0, 1.2], scale: 0.7}, prefab: crystals.scene.yaml}
  - name: Far isle 1
    transform: {position: [-44, -3, -58]}
    children:
      - {transform: {scale: 1.3}, mesh: island.glb}
      - {transform: {position: [-2, 0, 0], scale: 1.8}, mesh: pine.glb}
      - {transform: {position: [2, 0, 1], scale: 1.3}, mesh: pine.glb}
  - name: Far isle 2
    transform: {position: [42, 4, -52]}
    children:
      - {transform: {scale: 1.1}, mesh: island.glb}
      - {transform: {position: [0, 0, 0], scale: 1.8}, mesh: blossom.glb}
  - name: Far isle 3
    transform: {position: [-24, 12, -88]}
    children:
      - {transform: {scale: 1.2}, mesh: island.glb}
      - {transform: {position: [1, 0, 0], scale: 2}, mesh: pine.glb}
  - name: Far isle 4
    transform: {position: [-27, -5, -8]}
    children:
      - {transform: {scale: 0.6}, mesh: island.glb}
      - {transform: {position: [0, 0, 0]}, mesh: blossom.glb}
  - name: Far isle 5
    transform: {position: [38, -7, -86]}
    children:
      - {transform: {scale: 1.6}, mesh: island.glb}
      - {transform: {position: [3, 0, 0], scale: 2}, mesh: pine.glb}
      - {transform: {position: [-3, 0, 0], scale: 2}, mesh: blossom.glb}
  - name: Stepping stones
    transform: {}
    children:
      - {transform: {position: [2.6, 0.3, -9]}, mesh: stone.glb, body: static}
      - {transform: {position: [5, 0.9, -13], rotation: [0, 70, 0]}, mesh: stone.glb, body: static}
      - {transform: {position: [16.3, 2, -16.5], rotation: [0, 140, 0]}, mesh: stone.glb, body: static}
      - {transform: {position: [-4, 6, -35.5], rotation: [0, 210, 0]}, mesh: stone.glb, body: static}
