from vltint.cli.main import main

main()
