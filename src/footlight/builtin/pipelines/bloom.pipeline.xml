<!-- Bloom: thresholds, downsamples and upsamples the picture, then adds the result. -->
<Pipeline name="bloom" colorSpace="linear">
  <Setup>
    <RenderTarget id="1/2" depthBuf="false" numColBufs="1" format="RGBA16F" scale="0.5"/>
    <RenderTarget id="1/4" depthBuf="false" numColBufs="1" format="RGBA16F" scale="0.25"/>
    <RenderTarget id="1/8" depthBuf="false" numColBufs="1" format="RGBA16F" scale="0.125"/>
    <RenderTarget id="1/16" depthBuf="false" numColBufs="1" format="RGBA16F" scale="0.0625"/>
    <RenderTarget id="1/32" depthBuf="false" numColBufs="1" format="RGBA16F" scale="0.03125"/>
  </Setup>
  <CommandQueue>
    <Stage id="Shrink">
      <SwitchTarget target="1/2"/>
      <BindBuffer sampler="source" sourceRT="@previous" bufIndex="0"/>
      <DrawQuad material="effects/bloom.material.xml" context="BRIGHT"/>
      <SwitchTarget target="1/4"/>
      <BindBuffer sampler="source" sourceRT="1/2" bufIndex="0"/>
      <DrawQuad material="effects/bloom.material.xml" context="SHRINK"/>
      <SwitchTarget target="1/8"/>
      <BindBuffer sampler="source" sourceRT="1/4" bufIndex="0"/>
      <DrawQuad material="effects/bloom.material.xml" context="SHRINK"/>
      <SwitchTarget target="1/16"/>
      <BindBuffer sampler="source" sourceRT="1/8" bufIndex="0"/>
      <DrawQuad material="effects/bloom.material.xml" context="SHRINK"/>
      <SwitchTarget target="1/32"/>
      <BindBuffer sampler="source" sourceRT="1/16" bufIndex="0"/>
      <DrawQuad material="effects/bloom.material.xml" context="SHRINK"/>
    </Stage>
    <Stage id="Spread">
      <SwitchTarget target="1/16"/>
      <BindBuffer sampler="source" sourceRT="1/32" bufIndex="0"/>
      <DrawQuad material="effects/bloom.material.xml" context="SPREAD"/>
      <SwitchTarget target="1/8"/>
      <BindBuffer sampler="source" sourceRT="1/16" bufIndex="0"/>
      <DrawQuad material="effects/bloom.material.xml" context="SPREAD"/>
      <SwitchTarget target="1/4"/>
      <BindBuffer sampler="source" sourceRT="1/8" bufIndex="0"/>
      <DrawQuad material="effects/bloom.material.xml" context="SPREAD"/>
      <SwitchTarget target="1/2"/>
      <BindBuffer sampler="source" sourceRT="1/4" bufIndex="0"/>
      <DrawQuad material="effects/bloom.material.xml" context="SPREAD"/>
    </Stage>
    <Stage id="Add">
      <SwitchTarget target=""/>
      <BindBuffer sampler="source" sourceRT="1/2" bufIndex="0"/>
      <BindBuffer sampler="picture" sourceRT="@previous" bufIndex="0"/>
      <DrawQuad material="effects/bloom.material.xml" context="ADD"/>
    </Stage>
  </CommandQueue>
</Pipeline>
