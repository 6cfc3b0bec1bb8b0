from vltint._cli.main import main

main()
