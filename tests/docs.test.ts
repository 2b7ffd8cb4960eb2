import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { PLAN_PICTURE, renderPlanPicture } from '../scripts/plan-picture.js';
import { renderReferencePages, listRunnableCommands } from '../scripts/reference-pages.js';
import { buildProgram } from '../src/cli/program/program.js';
import { cluster, controlPlane, listManifestErrors, group } from './manifests.js';
import { scratch } from './scratch.js';

const pages = [
  'README.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

test.each(Object.entries(renderReferencePages()))('%s is what `npm run docs` writes', (path, text) => {
  expect(readFileSync(path, 'utf8')).toBe(text);
});

test("the README's picture is what `npm run docs` draws, and holds no hash of a build", () => {
  const picture = renderPlanPicture();
  expect(readFileSync(PLAN_PICTURE, 'utf8')).toBe(picture);
  expect(picture).toContain('class="green">+ - nvcr.io/nvidia/tritonserver');
  expect(picture).not.toMatch(/[0-9a-f]{32}/);
});

test('every link between pages leads somewhere, and the README lists every page', () => {
  const listLinks = (page) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) =>
      join(dirname(page), target),
    );
  expect(pages.flatMap(listLinks).filter((target) => !existsSync(target))).toEqual([]);
  expect(listLinks('README.md')).toEqual(expect.arrayContaining(pages.slice(1)));
});

test('every link to a section names a heading of that page', () => {
  const anchorsIn = (page) =>
    [...readFileSync(page, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replaceAll(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const links = [...pages, 'CHANGELOG.md'].flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(pages.length);
  expect(links.filter(({ target, anchor }) => !anchorsIn(target).includes(anchor))).toEqual([]);
});

test("the field reference lists kubelet's fields once, and links to them from all three places", () => {
  const page = renderReferencePages()['docs/fields.md'];
  expect(page.match(/^\| `(\w+\.)?evictionHard`/gm)).toHaveLength(1);
  expect(page.match(/\(#kubelet\)/g)).toHaveLength(3);
});

const commands = listRunnableCommands(buildProgram(), 'kwarm');

function listExamples(command) {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help.split('\nExample:\n')[1] ?? '';
}

/** The arguments of each `kwarm …` in a shell's text. */
function findCalls(script) {
  const calls = script.replaceAll('\\\n', '').matchAll(/(?:^\s*|[|(] ?)kwarm ((?:'[^']*'|[^#|>)\n])*)/gm);
  return [...calls].map(([, line]) => line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", '')));
}

function parse(words) {
  const program = buildProgram();
  for (const [, command] of listRunnableCommands(program, 'kwarm')) command.action(() => undefined);
  program.parse(words, { from: 'user' });
}

test("every command's help has an example", () => {
  expect(
    commands.filter(([, command]) => findCalls(listExamples(command)).length === 0).map(([title]) => title),
  ).toEqual([]);
});

test('the CLI takes every command line in the help and the docs', () => {
  const blocks = pages.flatMap((page) => findCodeBlocks(page, 'sh'));
  const calls = [...blocks, ...commands.map(([, command]) => listExamples(command))].flatMap(findCalls);
  expect(calls.length).toBeGreaterThan(commands.length);
  for (const words of calls) expect(() => parse(words), words.join(' ')).not.toThrow();
});

test("every command in the docs' sentences and tables exists, and has the flags that they give it", () => {
  const program = buildProgram();
  const verbs = program.commands.map((command) => command.name()).join('|');
  const mention = new RegExp(`\`(?:kwarm |(?=(?:${verbs}) ))([^\`]+)\``, 'g');
  const mentions = pages.flatMap((page) => [...readFileSync(page, 'utf8').matchAll(mention)].map(([, text]) => text));
  const isKnown = (text) => {
    let command = program;
    for (const word of text.split(/\s+/)) {
      if (command.commands.length === 0 || !/^[a-z]/.test(word)) break;
      command = command.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
      if (!command) return false;
    }
    const flags = [...program.options, ...command.options].flatMap(({ short, long }) => [short, long]);
    return (text.match(/(?<=[\s[])--?[a-z][a-z-]*/g) ?? []).every((flag) => flags.includes(flag));
  };
  expect(mentions.length).toBeGreaterThan(commands.length);
  expect(mentions.filter((text) => !isKnown(text))).toEqual([]);
});

test.for([
  ['README.md', /^node bin\/|^kwarm create /, /Will create resources[^]*Created InstanceGroup\/inference/],
  ['docs/first-cluster.md', /^export |^kwarm (version|create|edit|get all)/, /additionalImages:\s+- nvcr.io/],
])('the commands of %s that need no network run as written', async ([page, offline, output]) => {
  const lines = findCodeBlocks(page, 'sh').flatMap((block) => block.replaceAll('\\\n', '').split('\n'));
  const script = ['kwarm() { node bin/kwarm.js "$@"; }', ...lines.filter((line) => offline.test(line))].join('\n');
  const { all } = await execa('sh', ['-ec', script], { env: { HOME: scratch() }, all: true });
  expect(all).toMatch(output);
});

const snippets = pages.flatMap((page) =>
  findCodeBlocks(page, 'yaml')
    .map((block, index) => [
      `${page}'s YAML block ${index + 1}`,
      parseAllDocuments(block, { merge: true }).map((document) => document.toJS()),
    ])
    // The others are a lone comment, and Pods.
    .filter(([, [first]]) => first && !first.spec?.containers),
);

test.for(snippets)('%s is valid in a manifest', ([, documents]) => {
  const errors = (documents.length > 1 ? [documents] : embedSnippet(documents[0])).map(listManifestErrors);
  expect(errors.some((each) => each.length === 0) ? [] : errors).toEqual([]);
});

test.for(['warm-pool/before', 'warm-pool/after', 'pod-role/cluster', 'model-serving/cluster', 'eks'])(
  'examples/%s.yaml is valid',
  (name) => {
    expect(listManifestErrors(readFileSync(`examples/${name}.yaml`, 'utf8'))).toEqual([]);
  },
);

/** Whole clusters that hold a snippet: as groups, as a part of the Cluster's spec, or as a part of a group's. */
function embedSnippet(snippet) {
  const subnets = ['us-east-1a'];
  const clusterWith = (spec) =>
    cluster({ subnets: [{ name: subnets[0], zone: subnets[0], type: 'Public', cidr: '10.0.32.0/19' }], ...spec });
  const member = controlPlane({ subnets }, 'control-plane-us-east-1a');
  if (Array.isArray(snippet)) return [[clusterWith({}), member, ...snippet]];
  const spec = snippet.spec ?? snippet;
  return [
    [clusterWith(spec.networkID ? { networkCIDR: undefined, ...spec } : spec), member, group({ subnets })],
    [clusterWith({}), member, group({ subnets, ...spec })],
  ];
}

/** The text of a page's fenced blocks in one language, those in lists included. */
function findCodeBlocks(page, language) {
  const fence = new RegExp(`^ *\`\`\`${language}\\n([^]*?)^ *\`\`\``, 'gm');
  return [...readFileSync(page, 'utf8').matchAll(fence)].map(([, text]) => text);
}
