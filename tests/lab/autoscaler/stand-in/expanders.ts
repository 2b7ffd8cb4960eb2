import { randomInt } from 'node:crypto';
import { parse } from 'yaml';
import { getAmount, sumRequests } from './scheduling.js';

/** Each keeps the best of the options, which are `{ group, template, count, pods }`. */
const EXPANDERS = {
  random: (options) => [options[randomInt(options.length)]],
  'most-pods': (options) => keepHighest(options, ({ pods }) => pods.length),
  'least-waste': (options) => keepHighest(options, (option) => getUse(option, 'cpu') + getUse(option, 'memory')),
  // A group that no pattern matches is left out, unless that goes for all.
  priority: (options, priorities) => keepHighest(options, ({ group }) => findPriority(priorities, group.name)),
};

/** `priorities` is the text in the priority expander's ConfigMap, if there is one. Chance settles a tie. */
export function chooseOption(options, expanders, priorities) {
  return [...expanders, 'random'].reduce((left, name) => EXPANDERS[name](left, priorities), options)[0];
}

/** The highest that has a pattern for the group. The autoscaler ignores those below -1. */
export function findPriority(priorities, groupName) {
  const matching = Object.entries(parse(priorities ?? '') ?? {})
    .filter(([, patterns]) => patterns.some((pattern) => new RegExp(pattern).test(groupName)))
    .map(([priority]) => Number(priority));
  return Math.max(...matching.filter((priority) => priority >= -1));
}

function keepHighest(options, score) {
  const highest = Math.max(...options.map(score));
  return options.filter((option) => score(option) === highest);
}

function getUse({ template, count, pods }, resource) {
  return sumRequests(pods, resource) / (count * getAmount(template.status.capacity, resource));
}
