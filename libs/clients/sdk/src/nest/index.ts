// What `import … from 'tidegate/nest'` gives.
export { OnClose, OnError, OnEvents, OnOpen, OnTimer, TidegateTransport } from './tidegate-transport.js';
