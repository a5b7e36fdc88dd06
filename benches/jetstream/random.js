// Some workloads check results that depend on JetStream's own sequence: Robert Jenkins' 32-bit hash, iterated.
{
  let seed;
  Math.random = () => {
    seed = (seed + 0x7ed55d16 + (seed << 12)) | 0;
    seed = seed ^ 0xc761c23c ^ (seed >>> 19);
    seed = (seed + 0x165667b1 + (seed << 5)) | 0;
    seed = (seed + 0xd3a2646c) ^ (seed << 9);
    seed = (seed + 0xfd7046c5 + (seed << 3)) | 0;
    seed = seed ^ 0xb55a4f09 ^ (seed >>> 16);
    return (seed >>> 0) / 2 ** 32;
  };
  JetStream.reseed = () => (seed = 49734321);
  JetStream.reseed();
}
