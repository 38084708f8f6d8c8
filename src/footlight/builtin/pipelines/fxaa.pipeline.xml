<!-- Fast approximate anti-aliasing (FXAA), after tone mapping. -->
<Pipeline name="fxaa" colorSpace="gamma">
  <CommandQueue>
    <Stage id="Smooth">
      <SwitchTarget target=""/>
      <BindBuffer sampler="picture" sourceRT="@previous" bufIndex="0"/>
      <DrawQuad material="effects/fxaa.material.xml" context="SMOOTH"/>
    </Stage>
  </CommandQueue>
</Pipeline>
