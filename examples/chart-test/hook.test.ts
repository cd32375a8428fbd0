import { checkHooks } from 'holdfast';
import { describe, expect, it } from 'vitest';

const report = await checkHooks({ cwd: import.meta.dirname, paths: ['chart'], releaseName: 'cache' });

describe('the cleanup hook', () => {
  // No findings would mean nothing if the hook had not been found, or could not be run.
  it('is found and run', () => {
    expect(report.matrices.map(({ subject }) => subject.name)).toEqual(['cache-cleanup']);
    expect(report.unchecked).toEqual([]);
  });

  it('fails whenever it leaves something behind', () => {
    const leaving = report.matrices.flatMap(({ rows }) => rows).filter(({ left }) => left.length > 0);
    expect(leaving).not.toEqual([]);
    expect(leaving.filter(({ exitCode }) => exitCode === 0)).toEqual([]);
  });

  it('breaks no rule', () => {
    expect(report.findings).toEqual([]);
  });
});
