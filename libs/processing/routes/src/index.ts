export { Routes } from './routes.js';
export { RunningRoutes, RunningRoutesModule } from './running-routes.js';
export { Trial } from './trial.js';
