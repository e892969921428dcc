export { DataSetsApiModule } from './data-sets-api.module.js';
export { ODataModule } from './odata.module.js';
