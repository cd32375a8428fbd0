import { Argument, type Command } from 'commander';
import { withExamples } from '../flags.js';
import { printResult } from '../output.js';

const SHELLS = ['bash', 'zsh', 'fish'] as const;

export function addCompletion(program: Command): void {
  const command = program
    .command('completion')
    .description('print a script that completes commands and flags in your shell')
    .addArgument(new Argument('<shell>', 'the shell').choices(SHELLS))
    .action(async (shell: (typeof SHELLS)[number]) => {
      const [{ outline }, scripts] = await Promise.all([
        import('../completion/outline.js'),
        import('../completion/scripts.js'),
      ]);
      printResult(scripts[shell](outline(program)));
    });
  withExamples(command, [
    ['bash: add this to ~/.bashrc', 'eval "$(holdfast completion bash)"'],
    ['zsh: add this to ~/.zshrc, after compinit', 'eval "$(holdfast completion zsh)"'],
    ['fish: run this once', 'holdfast completion fish > ~/.config/fish/completions/holdfast.fish'],
  ]);
}
