import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';

/** Writes a folder that lasts for one test. What is not text or bytes is written as JSON, and what is undefined is left out. */
export function savedProject(files: Record<string, unknown>): string {
  const folder = mkdtempSync(path.join(os.tmpdir(), 'tidegate-project-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    if (content === undefined) continue;
    const file = path.join(folder, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(
      file,
      typeof content === 'string' || Buffer.isBuffer(content) ? content : `\ufeff${JSON.stringify(content, null, 2)}`,
    );
  }
  return folder;
}

export const SECRET = 'bm90LWEtcmVhbC1rZXk=';

/** This project has one of everything, written as on Windows. */
export const GREENHOUSE = {
  'asaproj.json': {
    name: 'greenhouse',
    startFile: 'greenhouse.asaql',
    configurations: [
      { filePath: 'JobConfig.json', subType: 'JobConfig' },
      { filePath: 'inputs\\Probes.json', subType: 'Input' },
      { filePath: 'Inputs\\beds.json', subType: 'Input' },
      { filePath: 'Outputs\\dry.json', subType: 'Output' },
      { filePath: 'Functions\\percent.js.json', subType: 'JSFunction' },
    ],
  },
  'Greenhouse.asaql': `\ufeffSELECT b.crop, udf.percent(p.moisture) AS moisture, System.Timestamp() AS seen\r
    INTO dry FROM probes p TIMESTAMP BY time JOIN beds b ON p.bed = b.bed WHERE p.moisture < 0.3`,
  'JobConfig.json': {
    EventsOutOfOrderPolicy: 'Drop',
    EventsOutOfOrderMaxDelayInSeconds: 2,
    EventsLateArrivalMaxDelayInSeconds: -1,
    OutputErrorPolicy: 'Drop',
    CompatibilityLevel: '1.2',
    DataLocale: 'en-US',
    GlobalStorage: { AccountKey: SECRET },
  },
  'Inputs/probes.json': {
    Name: 'Probes',
    Type: 'Data Stream',
    DataSourceType: 'IoT Hub',
    IoTHubProperties: { SharedAccessPolicyKey: SECRET },
    Serialization: { Type: 'Json' },
    PartitionKey: '',
    CompressionType: null,
  },
  'Inputs/beds.json': { Name: 'beds', Type: 'Reference data', DataSourceType: 'Blob Storage' },
  'LocalInputs/Local_beds.json': { InputAlias: 'beds', FilePath: 'beds.csv', Format: 'Csv', ScriptType: 'InputMock' },
  'LocalInputs/beds.csv': '\ufeffbed,crop\r\nnorth,kale\r\nsouth,leek\r\n',
  'LocalInputs/sample.json': '{"bed":"north"}\n{"bed":"south"}\n',
  'Outputs/dry.json': { Name: 'dry', DataSourceType: 'SQL Database', SqlDatabaseProperties: { Password: SECRET } },
  'Functions/percent.js': '\ufefffunction main(share) { return share * 100; }',
  'Functions/percent.js.json': { Name: 'percent', Type: 'Scalar', OutputType: 'any', ScriptType: 'JSFunction' },
};
