format: 1
entities:
  - name: Left
    transform: {position: [-0.5, 1.41, 0]}
    body: {type: dynamic, size: [0.94, 2.74, 0.07], mass: 4}
    joint: {type: hinge, anchor: [-0.44, 0, 0], limits: [-95, 95], stiffness: 2.5}
    children:
      - {name: Panel, transform: {position: [0, -0.85, 0], scale: [0.7, 1.04, 0.04]}, mesh: {material: {color: "#4e2e1c", roughness: 0.4}}}
      - {name: Stile, transform: {position: [-0.42, 0, 0], scale: [0.14, 2.74, 0.07]}, mesh: {material: {color: "#4e2e1c", roughness: 0.4}}}
      - {name: Stile, transform: {position: [0.42, 0, 0], scale: [0.14, 2.74, 0.07]}, mesh: {material: {color: "#4e2e1c", roughness: 0.4}}}
      - {name: Rail, transform: {position: [0, 1.29, 0], scale: [0.7, 0.16, 0.07]}, mesh: {material: {color: "#4e2e1c", roughness: 0.4}}}
      - {name: Rail, transform: {position: [0, -0.3, 0], scale: [0.7, 0.2, 0.07]}, mesh: {material: {color: "#4e2e1c", roughness: 0.4}}}
      - {name: Kick plate, transform: {position: [0, -1.25, 0], scale: [0.7, 0.24, 0.07]}, mesh: {material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
      - {name: Pane, transform: {position: [0, 0.5, 0], scale: [0.7, 1.42, 0.01]}, mesh: {material: {color: "#cfe6ff14", roughness: 0.05}}}
      - {name: Bar, transform: {position: [0, 0.72, 0], scale: [0.7, 0.04, 0.04]}, mesh: {material: {color: "#4e2e1c", roughness: 0.4}}}
      - {name: Push plate, transform: {position: [0.42, -0.15, 0], scale: [0.08, 0.42, 0.09]}, mesh: {material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
  - name: Right
    transform: {position: [0.5, 1.41, 0]}
    body: {type: dynamic, size: [0.94, 2.74, 0.07], mass: 4}
    joint: {type: hinge, anchor: [0.44, 0, 0], limits: [-95, 95], stiffness: 2.5}
    children:
      - {name: Panel, transform: {position: [0, -0.85, 0], scale: [0.7, 1.04, 0.04]}, mesh: {material: {color: "#4e2e1c", roughness: 0.4}}}
      - {name: Stile, transform: {position: [-0.42, 0, 0], scale: [0.14, 2.74, 0.07]}, mesh: {material: {color: "#4e2e1c", roughness: 0.4}}}
      - {name: Stile, transform: {position: [0.42, 0, 0], scale: [0.14, 2.74, 0.07]}, mesh: {material: {color: "#4e2e1c", roughness: 0.4}}}
      - {name: Rail, transform: {position: [0, 1.29, 0], scale: [0.7, 0.16, 0.07]}, mesh: {material: {color: "#4e2e1c", roughness: 0.4}}}
      - {name: Rail, transform: {position: [0, -0.3, 0], scale: [0.7, 0.2, 0.07]}, mesh: {material: {color: "#4e2e1c", roughness: 0.4}}}
      - {name: Kick plate, transform: {position: [0, -1.25, 0], scale: [0.7, 0.24, 0.07]}, mesh: {material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
      - {name: Pane, transform: {position: [0, 0.5, 0], scale: [0.7, 1.42, 0.01]}, mesh: {material: {color: "#cfe6ff14", roughness: 0.05}}}
      - {name: Bar, transform: {position: [0, 0.72, 0], scale: [0.7, 0.04, 0.04]}, mesh: {material: {color: "#4e2e1c", roughness: 0.4}}}
      - {name: Push plate, transform: {position: [-0.42, -0.15, 0], scale: [0.08, 0.42, 0.09]}, mesh: {material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
