// Does what `tsc` would, and then keeps for OpenAPI the types of the API's answers, which are gone at run time.
import { writeFileSync } from 'node:fs';
import ts from 'typescript';
import { describeAnswers } from './describe-answers.js';

const API = 'apps/management-api';

const config: unknown = ts.readConfigFile('tsconfig.build.json', (file) => ts.sys.readFile(file)).config;
const { options, fileNames, errors } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd());
const host = ts.createCompilerHost(options);
const program = ts.createProgram({ rootNames: fileNames, options, host, configFileParsingDiagnostics: errors });

const faults = [...ts.getPreEmitDiagnostics(program), ...program.emit().diagnostics];
process.stdout.write(ts.formatDiagnostics(faults, host));
if (faults.length > 0) process.exitCode = 1;

const controllers = fileNames
  .filter((file) => file.endsWith('.controller.ts'))
  .flatMap((file) => program.getSourceFile(file) ?? []);
writeFileSync(`dist/${API}/answers.json`, JSON.stringify(describeAnswers(controllers, program.getTypeChecker())));
