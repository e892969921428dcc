// A step of the build. It gives OpenAPI the return types of the API's routes, which are gone at run time.
import { writeFileSync } from 'node:fs';
import ts from 'typescript';
import { TypeSchemas } from './type-schemas.js';

const APP = 'apps/management-api';

const config: unknown = ts.readConfigFile('tsconfig.build.json', (file) => ts.sys.readFile(file)).config;
const { options, fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd());
const files = fileNames.filter((file) => file.includes(`/${APP}/`) && file.endsWith('.controller.ts'));
const program = ts.createProgram(files, options);
const checker = program.getTypeChecker();

/** The type argument of its `@Sends`, or else what it returns. */
function answerOf(method: ts.MethodDeclaration): ts.Type {
  const sends = ts
    .getDecorators(method)!
    .map(({ expression }) => expression)
    .filter(ts.isCallExpression)
    .find(({ expression }) => expression.getText() === 'Sends');
  if (!sends) return checker.getAwaitedType(checker.getSignatureFromDeclaration(method)!.getReturnType())!;
  return sends.typeArguments ? checker.getTypeFromTypeNode(sends.typeArguments[0]!) : checker.getUnknownType();
}

const schemas = new TypeSchemas(checker);
const answers: Record<string, object> = {};
for (const controller of files.flatMap((file) =>
  program.getSourceFile(file)!.statements.filter(ts.isClassDeclaration),
)) {
  for (const method of controller.members.filter(ts.isMethodDeclaration)) {
    const answer = ts.getDecorators(method) && answerOf(method);
    if (answer && !checker.isTypeAssignableTo(answer, checker.getVoidType()))
      answers[`${controller.name!.text}_${method.name.getText()}`] = schemas.of(answer);
  }
}
writeFileSync(`dist/${APP}/answers.json`, JSON.stringify({ answers, components: schemas.components }));
