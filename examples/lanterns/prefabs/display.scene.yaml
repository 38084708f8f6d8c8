format: 1
entities:
  - transform: {}
    panel: {anchor: top_left, layout: row, padding: 12, gap: 10, radius: 26, color: "#231b45a0"}
    children:
      - {transform: {}, picture: {source: ember.png, width: 32, height: 32}}
      - {name: Embers held, transform: {}, text: {text: "0", size: 26, bold: true, width: 40}}
      - {transform: {}, picture: {source: lantern.png, width: 32, height: 32}}
      - {name: Lanterns lit, transform: {}, text: {text: "", size: 26, bold: true, width: 68}}
  - name: Hearts
    transform: {}
    panel: {anchor: top_right, layout: row, padding: 12, gap: 8, radius: 26, color: "#231b45a0"}
    children:
      - {transform: {}, picture: {source: heart.png, width: 32, height: 32}}
      - {transform: {}, picture: {source: heart.png, width: 32, height: 32}}
      - {transform: {}, picture: {source: heart.png, width: 32, height: 32}}
  - {name: Hint, transform: {}, text: {anchor: bottom, margin: 36, size: 26, outline: 2, outline_color: "#231b45"}}
