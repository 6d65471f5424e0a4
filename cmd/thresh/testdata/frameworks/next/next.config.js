export default {
  // The components in shared/ lie outside this folder.
  experimental: { externalDir: true },
  outputFileTracingRoot: process.cwd(),
};
