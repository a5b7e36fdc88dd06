use ferrite_js::{Function, Result};

fn main() -> Result<()> {
    let shout = |text: String| text.to_uppercase();
    let mut engine = ferrite_js::builder().function("shout", shout).build()?;
    let greet: Function = engine.eval("name => `${shout('hello')}, ${name}!`")?;
    let greeting: String = greet.call(&mut engine, ("world",))?;
    println!("{greeting}");
    Ok(())
}
