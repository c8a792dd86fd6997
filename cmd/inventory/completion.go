package main

import "github.com/spf13/cobra"

// addCompletionCommand adds cobra's own command, with the examples that it lacks.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	examples := map[string]string{
		"bash":       "  source <(inventory completion bash)",
		"zsh":        "  source <(inventory completion zsh)",
		"fish":       "  inventory completion fish | source",
		"powershell": "  inventory completion powershell | Out-String | Invoke-Expression",
	}
	completion.Example = examples["bash"]
	for _, shell := range completion.Commands() {
		shell.Example = examples[shell.Name()]
	}
}

// offer makes the shell complete a flag with fixed values.
func offer(command *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
