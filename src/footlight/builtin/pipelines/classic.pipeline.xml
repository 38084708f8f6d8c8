<!-- Like a fixed-function engine: gamma space, no shadows, no anti-aliasing. -->
<Pipeline name="classic" colorSpace="gamma">
  <CommandQueue>
    <Stage id="Opaque">
      <ClearTarget depthBuf="true" colBuf0="true" background="true"/>
      <DrawGeometry context="OPAQUE"/>
    </Stage>
    <Stage id="Lights">
      <DrawGeometry context="AMBIENT"/>
      <DoForwardLightLoop context="LIGHTING"/>
      <DrawGeometry context="EMISSIVE"/>
    </Stage>
    <Stage id="Sky">
      <DrawSky/>
      <DrawGeometry context="STARFIELD"/>
    </Stage>
    <Stage id="Translucent">
      <DrawGeometry context="TRANSLUCENT"/>
    </Stage>
  </CommandQueue>
</Pipeline>
