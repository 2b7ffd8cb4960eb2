import { devNull } from 'node:os';
import fc from 'fast-check';

// No test may reach AWS, the Hub or a metadata service, or go through a proxy, whatever the developer's shell holds.
for (const name of Object.keys(process.env)) {
  if (/^(AWS|HF|KWARM)_|_PROXY$/i.test(name)) delete process.env[name];
}
Object.assign(process.env, {
  AWS_ACCESS_KEY_ID: 'testing',
  AWS_SECRET_ACCESS_KEY: 'testing',
  AWS_EC2_METADATA_DISABLED: 'true',
  // The agent's own client does not heed the line above.
  AWS_EC2_METADATA_SERVICE_ENDPOINT: 'http://127.0.0.1:1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  HF_ENDPOINT: 'http://127.0.0.1:1',
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
});

fc.configureGlobal({ seed: 20_261_225, numRuns: 200 });
