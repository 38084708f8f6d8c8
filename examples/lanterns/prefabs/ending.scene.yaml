format: 1
entities:
  - name: Ending
    transform: {}
    panel: {anchor: left, margin: 56, layout: column, padding: 32, gap: 14, radius: 22, color: "#231b45c0"}
    scripts: [{path: scripts/menu.py}]
    children:
      - {name: Headline, transform: {}, text: {size: 44, bold: true, color: "#fff3c4", bottom_color: "#ff9d3d"}}
      - {name: Tally, transform: {}, text: {size: 22, color: "#ffe3d6"}}
      - {name: Play, transform: {}, button: {text: Play again, width: 280, color: "#e8602f", autofocus: true}}
      - {name: Quit, transform: {}, button: {text: Quit, width: 280, color: "#51478c"}}
