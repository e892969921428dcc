export { keepCertificateFresh, publishCertificate } from './certificates.js';
export { composeFolders, provisionCompose } from './compose.js';
export { makeDeviceCertificate } from './device-certificate.js';
export { kafkaProperties } from './kafka-properties.js';
export { OWNER_KEY_FILE, ownerKeyFor, readOwnerKey } from './owner-key.js';
export { writePrivateFile } from './private-file.js';
export {
  BACKING_USER,
  backingSettings,
  loadSecrets,
  readerPasswordFor,
  readerUrl,
  tokenKeyFor,
  type Secrets,
} from './secrets.js';
export { KAFKA_TOKEN_LOGGER } from './kafka-logging.js';
