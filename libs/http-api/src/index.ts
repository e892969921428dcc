export { AccessGuard, Public, Requires } from './access-guard.js';
export { azureErrorCode } from './faults.js';
export { createHttpApp, serveHttp } from './http-app.js';
export { serveOpenApi } from './open-api.js';
export { sendJsonArray, sendEventStream } from './streaming.js';
