export { hubAddress, hubLimits } from './address.js';
export { readSettings, toEnvironment } from './environment.js';
export { PACKAGE_ROOT, VERSION } from './package.js';
export { readIfPresent, readOrCreate, writePrivateFile } from './private-file.js';
export { required, Settings, SettingsSchema, variableName } from './settings.js';
